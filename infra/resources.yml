Resources:
  Bus:
    Type: AWS::Events::EventBus
    Properties:
      Name: ${self:custom.name}

  LookRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Queues every prompt to look at a cluster
      EventBusName: !GetAtt Bus.Name
      EventPattern:
        source: [fleet-medic]
        detail-type: [Look]
      State: ENABLED
      Targets:
        - Id: queue
          Arn: !GetAtt Queue.Arn

  Queue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: ${self:custom.name}
      SqsManagedSseEnabled: true
      VisibilityTimeout: 180 # outlasts a claim; AWS's advice of six timeouts would only delay the next try
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: 5

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: events.amazonaws.com }
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
            Condition:
              ArnEquals: { aws:SourceArn: !GetAtt LookRule.Arn }

  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Properties:
      QueueName: ${self:custom.name}-dead-letters
      SqsManagedSseEnabled: true
      MessageRetentionPeriod: 1209600 # 14 days, the longest

  Table:
    Type: AWS::DynamoDB::Table
    Properties:
      TableName: ${self:custom.name}
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: pk, AttributeType: S }
        - { AttributeName: sk, AttributeType: S }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
        - { AttributeName: sk, KeyType: RANGE }
      TimeToLiveSpecification: { AttributeName: expiresAt, Enabled: true }

  WakeUps:
    Type: AWS::Scheduler::ScheduleGroup
    Properties:
      Name: ${self:custom.name}

  # Serverless adds the routes. The API stays when there are none, so that its address does not change.
  HttpApi:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: ${sls:stage}-${self:service}
      ProtocolType: HTTP
      DisableExecuteApiEndpoint: ${self:custom.fleet.http.isDisabled}

  # It has no access log, which would hold the tokens in the paths.
  HttpApiStage:
    Type: AWS::ApiGatewayV2::Stage
    Properties:
      ApiId: !Ref HttpApi
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: { ThrottlingRateLimit: 100, ThrottlingBurstLimit: 1000 }

Outputs:
  HttpApiUrl:
    Description: URL of the HTTP API
    # Serverless merges its own value into this one, so the two must be alike.
    Value: !Join ["", ["https://", !Ref HttpApi, ".execute-api.", !Ref AWS::Region, ".", !Ref AWS::URLSuffix]]
