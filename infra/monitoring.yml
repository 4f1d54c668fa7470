Resources:
  Topic:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: ${self:custom.name}

  NotifyRule:
    Type: AWS::Events::Rule
    Properties:
      Description: Sends the outcomes that are for people to the topic
      EventBusName: !GetAtt Bus.Name
      EventPattern:
        source: [fleet-medic]
        detail:
          notify: [true]
      State: ENABLED
      Targets:
        - Id: topic
          Arn: !Ref Topic
          RoleArn: !GetAtt NotifyRole.Arn
          InputPath: $.detail.text

  NotRunningAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: ${self:custom.name}-not-running
      AlarmDescription: No sweep has finished, so nothing is being repaired. See "not-running" in the runbook.
      <<: &onSilence
        ComparisonOperator: LessThanThreshold
        Threshold: 1
        EvaluationPeriods: 2
        TreatMissingData: breaching
        AlarmActions: [!Ref Topic]
        OKActions: [!Ref Topic]
      Metrics: ${self:custom.fleet.alarmMetrics.sweeps}

  NoPassesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: ${self:custom.name}-no-passes
      AlarmDescription: No pass has run, so nothing is being repaired. See "no-passes" in the runbook.
      <<: *onSilence
      Metrics: ${self:custom.fleet.alarmMetrics.passes}

  ClusterUnseenAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: ${self:custom.name}-cluster-unseen
      AlarmDescription: A cluster has had no good pass; "fleet-medic status" names it. See "cluster-unseen" in the runbook.
      <<: &onOwnMetric
        Namespace: FleetMedic
        Dimensions: [{ Name: service, Value: "${self:custom.name}" }]
        Period: ${self:custom.fleet.alarmPeriod}
        AlarmActions: [!Ref Topic]
        OKActions: [!Ref Topic]
      MetricName: ClustersUnseen
      Statistic: Maximum
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: ignore

  NeedsPersonAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: ${self:custom.name}-needs-person
      AlarmDescription: An incident needs a person; "fleet-medic status" names it. See "needs-person" in the runbook.
      <<: *onOwnMetric
      MetricName: NeedsPerson
      Statistic: Maximum
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: ignore

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: ${self:custom.name}-dead-letters
      AlarmDescription: A prompt failed five times. See "dead-letters" in the runbook.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName }]
      Period: 300
      Statistic: Maximum
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  RuleFailedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: ${self:custom.name}-rule-failed
      AlarmDescription: The bus could not deliver a prompt or a notification. See "rule-failed" in the runbook.
      Metrics: ${self:custom.fleet.alarmMetrics.ruleFailures}
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region} # dashboards are global
      DashboardBody:
        Fn::Sub: ${self:custom.fleet.dashboard}

Outputs:
  TopicArn:
    Description: Subscribe to this for notifications and alarms
    Value: !Ref Topic
  ClusterRoleArns:
    Description: The roles that reach clusters, for EKS access entries and trust policies
    Value: !Join [" ", [!GetAtt ReconcileRole.Arn, !GetAtt AdmissionRole.Arn, !GetAtt PreflightRole.Arn]]
  WebhookRoleArn:
    Description: The role that reads each webhookSecret, for a KMS key's policy
    Value: !GetAtt WebhookRole.Arn
  NotifyFunctionRoleArn:
    Description: The role that reads the secrets under notify, for a KMS key's policy
    Value: !GetAtt NotifyFunctionRole.Arn
  CloudRoleArns:
    Description: The roles that a policy's roleArn must trust, which are reconcile's and inspect's
    Value: !Join [" ", [!GetAtt ReconcileRole.Arn, !GetAtt InspectRole.Arn]]
