AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: "pagelake: URLs in, trustworthy tables out."

Parameters:
  DatabaseName:
    Description: The Glue database of the tables. Each stack of a region needs its own.
    Type: String
    Default: pagelake
    AllowedPattern: "[a-z][a-z0-9_]{0,127}"
  AlarmEmail:
    Description: An address to subscribe to the alarm topic.
    Type: String
    Default: ""
  AllowPrivateAddresses:
    Description: Let fetch and render reach private, loopback and link-local addresses, for every host.
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
  SecretPrefix:
    Description: The configuration may refer to the secrets whose names start with this.
    Type: String
    Default: pagelake/
    AllowedPattern: "[\\w/+=.@-]+"
  AnthropicKeySecret:
    Description: The name of the secret that holds an Anthropic API key, for the model function.
    Type: String
    Default: ""
    AllowedPattern: "[\\w/+=.@-]*"
  AllowBedrock:
    Description: Let the model function call Claude on Bedrock.
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
  ListBucket:
    Description: A bucket from which URL lists may be read, besides lists/ in the lake bucket.
    Type: String
    Default: ""
    AllowedPattern: "[a-z0-9.-]*"
  IntakeConcurrency:
    Description: Intake workers at one time.
    Type: Number
    Default: 4
    MinValue: 2
    MaxValue: 1000
  FetchConcurrency:
    Description: Fetch workers at one time, each with up to 50 hosts.
    Type: Number
    Default: 20
    MinValue: 2
    MaxValue: 1000
  RenderConcurrency:
    Description: Browsers at one time.
    Type: Number
    Default: 10
    MinValue: 2
    MaxValue: 1000
  ExtractConcurrency:
    Description: Bundles extracted at one time.
    Type: Number
    Default: 20
    MinValue: 2
    MaxValue: 1000
  ModelConcurrency:
    Description: Model workers at one time.
    Type: Number
    Default: 4
    MinValue: 2
    MaxValue: 1000
  QueryScanLimitBytes:
    Description: Athena cancels a query that reads more. The default is 100 GB, or 50 cents.
    Type: Number
    Default: 100000000000
    MinValue: 10000000
  QueueAgeAlarmSeconds:
    Description: How long a message may wait before the alarm goes off.
    Type: Number
    Default: 7200
    MinValue: 60
  LogRetentionDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 3653]

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  HasAnthropicKey: !Not [!Equals [!Ref AnthropicKeySecret, ""]]
  HasListBucket: !Not [!Equals [!Ref ListBucket, ""]]
  UsesBedrock: !Equals [!Ref AllowBedrock, "true"]

Globals:
  Function:
    Runtime: python3.14
    Architectures: [x86_64] # the Chromium pack's
    Handler: app.handler
    Timeout: 300
    MemorySize: 1024
    # A crawl feeds its own queue, and Lambda would cut it off after about 16 rounds.
    # Page, depth and attempt budgets end it instead.
    RecursiveLoop: Allow
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        PAGELAKE_LAKE_BUCKET: !Ref LakeBucket
        PAGELAKE_CONFIG_BUCKET: !Ref ConfigBucket
        PAGELAKE_STATE_TABLE: !Ref StateTable
        # By name, since moto makes neither and so cannot refer to them.
        PAGELAKE_DATABASE: !Ref DatabaseName
        PAGELAKE_WORKGROUP: !Ref AWS::StackName
        PAGELAKE_URLS_QUEUE: !Ref UrlsQueue
        PAGELAKE_FETCH_QUEUE: !Ref FetchQueue
        PAGELAKE_RENDER_QUEUE: !Ref RenderQueue
        PAGELAKE_EXTRACT_QUEUE: !Ref ExtractQueue
        PAGELAKE_MODEL_QUEUE: !Ref ModelQueue
        PAGELAKE_CATALOG_QUEUE: !Ref CatalogQueue
        PAGELAKE_RELEASE: !Sub ${CoreLayer}
        POWERTOOLS_METRICS_NAMESPACE: !Sub pagelake/${AWS::StackName}
        # What pagelake/tuning.py sets for a laptop's processes.
        MALLOC_MMAP_THRESHOLD_: "16777216"
        MALLOC_TRIM_THRESHOLD_: "67108864"
        PYDANTIC_DISABLE_PLUGINS: "1"

Resources:
  # Storage. Removing the stack keeps all of it.

  LakeBucket:
    Type: AWS::S3::Bucket
    DependsOn: BucketEventsPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration:
        Rules:
          - Status: Enabled
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 7}
      NotificationConfiguration:
        QueueConfigurations:
          - Event: s3:ObjectCreated:*
            Queue: !GetAtt ExtractQueue.Arn
            Filter: {S3Key: {Rules: [{Name: prefix, Value: raw/}]}}

  LakeBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref LakeBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt LakeBucket.Arn, !Sub "${LakeBucket.Arn}/*"]
            Condition: {Bool: {"aws:SecureTransport": "false"}}

  ConfigBucket:
    Type: AWS::S3::Bucket
    DependsOn: BucketEventsPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      VersioningConfiguration: {Status: Enabled}
      NotificationConfiguration:
        QueueConfigurations:
          - Event: s3:ObjectCreated:*
            Queue: !GetAtt CatalogQueue.Arn
          - Event: s3:ObjectRemoved:*
            Queue: !GetAtt CatalogQueue.Arn

  ConfigBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref ConfigBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt ConfigBucket.Arn, !Sub "${ConfigBucket.Arn}/*"]
            Condition: {Bool: {"aws:SecureTransport": "false"}}

  ResultsBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration:
        Rules:
          - Status: Enabled
            ExpirationInDays: 7
            AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}

  ResultsBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref ResultsBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource: [!GetAtt ResultsBucket.Arn, !Sub "${ResultsBucket.Arn}/*"]
            Condition: {Bool: {"aws:SecureTransport": "false"}}

  StateTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: due, AttributeType: S}
      KeySchema:
        - {AttributeName: pk, KeyType: HASH}
        - {AttributeName: sk, KeyType: RANGE}
      # Local, because only a local index can be read consistently.
      LocalSecondaryIndexes:
        - IndexName: due
          KeySchema:
            - {AttributeName: pk, KeyType: HASH}
            - {AttributeName: due, KeyType: RANGE}
          Projection: {ProjectionType: ALL}
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}

  # Queues. A message stays hidden for six times its function's timeout, as Lambda advises, and a
  # dead letter keeps its age, so the dead-letter queues keep messages for longer.

  UrlsQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 1800
      MessageRetentionPeriod: 604800
      RedrivePolicy: {deadLetterTargetArn: !GetAtt UrlsDeadLetters.Arn, maxReceiveCount: 5}

  UrlsDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  FetchQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 1801
      MessageRetentionPeriod: 604800
      RedrivePolicy: {deadLetterTargetArn: !GetAtt FetchDeadLetters.Arn, maxReceiveCount: 5}

  FetchDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  RenderQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 1801
      MessageRetentionPeriod: 604800
      RedrivePolicy: {deadLetterTargetArn: !GetAtt RenderDeadLetters.Arn, maxReceiveCount: 5}

  RenderDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  ExtractQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 3600
      MessageRetentionPeriod: 604800
      RedrivePolicy: {deadLetterTargetArn: !GetAtt ExtractDeadLetters.Arn, maxReceiveCount: 5}

  ExtractDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  ModelQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 1800
      MessageRetentionPeriod: 604800
      RedrivePolicy: {deadLetterTargetArn: !GetAtt ModelDeadLetters.Arn, maxReceiveCount: 5}

  ModelDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  CatalogQueue:
    Type: AWS::SQS::Queue
    Properties:
      SqsManagedSseEnabled: true
      VisibilityTimeout: 1800
      MessageRetentionPeriod: 604800
      RedrivePolicy: {deadLetterTargetArn: !GetAtt CatalogDeadLetters.Arn, maxReceiveCount: 5}

  CatalogDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {SqsManagedSseEnabled: true, MessageRetentionPeriod: 1209600}

  # Naming the buckets here would be circular: they can notify a queue only once it allows them to.
  BucketEventsPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref ExtractQueue, !Ref CatalogQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: s3.amazonaws.com}
            Action: sqs:SendMessage
            Resource: "*" # in a queue's own policy, that queue
            Condition: {StringEquals: {"aws:SourceAccount": !Ref AWS::AccountId}}

  # Layers. layers/Makefile builds them, and the functions, without Docker.

  CoreLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-core
      ContentUri: layers/core
      RetentionPolicy: Delete

  BaseLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-base
      ContentUri: layers/base
      RetentionPolicy: Delete

  HttpLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-http
      ContentUri: layers/http
      RetentionPolicy: Delete

  ExtractionLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-extraction
      ContentUri: layers/extraction
      RetentionPolicy: Delete

  ArrowLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-arrow
      ContentUri: layers/arrow
      RetentionPolicy: Delete

  RenderLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-render
      ContentUri: layers/render
      RetentionPolicy: Delete

  ModelLayer:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      LayerName: !Sub ${AWS::StackName}-model
      ContentUri: layers/model
      RetentionPolicy: Delete

  # Functions. Each has a written role, since the one that SAM makes may read every queue of the account.

  IntakeFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      CodeUri: functions/intake
      Role: !GetAtt IntakeRole.Arn
      Layers: [!Ref CoreLayer, !Ref BaseLayer]
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt UrlsQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref IntakeConcurrency}

  IntakeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WorkerPolicy]
      Policies:
        - PolicyName: intake
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt UrlsQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt UrlsQueue.Arn, !GetAtt FetchQueue.Arn, !GetAtt RenderQueue.Arn]
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub "${LakeBucket.Arn}/lists/*"
              - !If
                - HasListBucket
                - Effect: Allow
                  Action: ["s3:GetObject", "s3:ListBucket"]
                  Resource:
                    - !Sub "arn:${AWS::Partition}:s3:::${ListBucket}"
                    - !Sub "arn:${AWS::Partition}:s3:::${ListBucket}/*"
                - !Ref AWS::NoValue

  FetchFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      CodeUri: functions/fetch
      Role: !GetAtt FetchRole.Arn
      Layers: [!Ref CoreLayer, !Ref BaseLayer, !Ref HttpLayer]
      Environment:
        Variables:
          PAGELAKE_ALLOW_PRIVATE: !Ref AllowPrivateAddresses
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt FetchQueue.Arn
            BatchSize: 50
            MaximumBatchingWindowInSeconds: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref FetchConcurrency}

  FetchRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WorkerPolicy]
      Policies:
        - PolicyName: fetch
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt FetchQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt FetchQueue.Arn, !GetAtt RenderQueue.Arn]
              - Effect: Allow
                Action: ["s3:GetObject", "s3:PutObject"]
                Resource: !Sub "${LakeBucket.Arn}/raw/*"
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource:
                  - !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${SecretPrefix}*

  RenderFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      CodeUri: functions/render
      Role: !GetAtt RenderRole.Arn
      Layers: [!Ref CoreLayer, !Ref BaseLayer, !Ref HttpLayer, !Ref ExtractionLayer, !Ref RenderLayer]
      MemorySize: 2048
      EphemeralStorage: {Size: 1024}
      Environment:
        Variables:
          PAGELAKE_ALLOW_PRIVATE: !Ref AllowPrivateAddresses
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt RenderQueue.Arn
            BatchSize: 4
            MaximumBatchingWindowInSeconds: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref RenderConcurrency}

  RenderRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WorkerPolicy]
      Policies:
        - PolicyName: render
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt RenderQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt FetchQueue.Arn, !GetAtt RenderQueue.Arn]
              - Effect: Allow
                Action: ["s3:GetObject", "s3:PutObject"]
                Resource: !Sub "${LakeBucket.Arn}/raw/*"
              - Effect: Allow
                Action: s3:GetObject
                Resource: !Sub "${LakeBucket.Arn}/browser/*"
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource:
                  - !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${SecretPrefix}*

  ExtractFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      CodeUri: functions/extract
      Role: !GetAtt ExtractRole.Arn
      Layers: [!Ref CoreLayer, !Ref BaseLayer, !Ref ExtractionLayer, !Ref ArrowLayer]
      Timeout: 600
      MemorySize: 2048
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt ExtractQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref ExtractConcurrency}

  ExtractRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WorkerPolicy]
      Policies:
        - PolicyName: extract
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt ExtractQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt RenderQueue.Arn, !GetAtt ExtractQueue.Arn, !GetAtt ModelQueue.Arn]
              - Effect: Allow
                Action: s3:GetObject
                Resource:
                  - !Sub "${LakeBucket.Arn}/raw/*"
                  - !Sub "${LakeBucket.Arn}/model/*"
                  - !Sub "${LakeBucket.Arn}/tables/*"
              - Effect: Allow
                Action: s3:PutObject
                Resource:
                  - !Sub "${LakeBucket.Arn}/model/errands/*"
                  - !Sub "${LakeBucket.Arn}/model/maps/*"
              - Effect: Allow
                Action: ["s3:PutObject", "s3:DeleteObject"]
                Resource: !Sub "${LakeBucket.Arn}/tables/*"

  ModelFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      CodeUri: functions/model
      Role: !GetAtt ModelRole.Arn
      Layers: [!Ref CoreLayer, !Ref BaseLayer, !Ref ModelLayer]
      MemorySize: 2048
      Environment:
        Variables:
          ANTHROPIC_KEY_SECRET: !Ref AnthropicKeySecret
          HF_HOME: /tmp/huggingface
          HF_HUB_DISABLE_TELEMETRY: "1"
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt ModelQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: !Ref ModelConcurrency}

  ModelRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WorkerPolicy]
      Policies:
        - PolicyName: model
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt ModelQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt ExtractQueue.Arn, !GetAtt ModelQueue.Arn]
              - Effect: Allow
                Action: ["s3:GetObject", "s3:PutObject"]
                Resource: !Sub "${LakeBucket.Arn}/model/*"
              - Effect: Allow
                Action: s3:DeleteObject
                Resource: !Sub "${LakeBucket.Arn}/model/errands/*"
              - Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource:
                  - !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${SecretPrefix}*
              # Secrets Manager ends an ARN with six random characters.
              - !If
                - HasAnthropicKey
                - Effect: Allow
                  Action: secretsmanager:GetSecretValue
                  Resource:
                    - !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:${AnthropicKeySecret}-??????
                - !Ref AWS::NoValue
              - !If
                - UsesBedrock
                - Effect: Allow
                  Action: ["bedrock:InvokeModel", "bedrock:InvokeModelWithResponseStream"]
                  Resource:
                    - !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/anthropic.*
                    - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:inference-profile/*.anthropic.*
                - !Ref AWS::NoValue

  CatalogFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      CodeUri: functions/catalog
      Role: !GetAtt CatalogRole.Arn
      Layers: [!Ref CoreLayer, !Ref BaseLayer, !Ref ExtractionLayer, !Ref ArrowLayer]
      Events:
        Queue:
          Type: SQS
          Properties:
            Queue: !GetAtt CatalogQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}

  CatalogRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WorkerPolicy, !Ref QueryPolicy]
      Policies:
        - PolicyName: catalog
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt CatalogQueue.Arn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt ExtractQueue.Arn
              - Effect: Allow
                Action: ["s3:GetObject", "s3:ListBucket"]
                Resource: [!GetAtt ConfigBucket.Arn, !Sub "${ConfigBucket.Arn}/*"]
              - Effect: Allow
                Action: s3:PutObject
                Resource: !Sub "${LakeBucket.Arn}/catalog/*"
              - Effect: Allow
                Action: ["glue:CreateTable", "glue:UpdateTable"]
                Resource:
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/${Database}
                  - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:table/${Database}/*

  MaintainFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile, ContextPath: layers, WorkingDirectory: .}
    Properties:
      CodeUri: functions/maintain
      Role: !GetAtt MaintainRole.Arn
      Layers: [!Ref CoreLayer, !Ref BaseLayer, !Ref ExtractionLayer, !Ref ArrowLayer]
      Timeout: 900
      MemorySize: 2048
      EphemeralStorage: {Size: 2048}
      # The next tick does whatever this one did not.
      EventInvokeConfig: {MaximumRetryAttempts: 0, MaximumEventAgeInSeconds: 60}
      Events:
        Tick:
          Type: Schedule
          Properties: {Schedule: rate(1 minute), Input: '{"task": "tick"}'}
        Health:
          Type: Schedule
          Properties: {Schedule: rate(5 minutes), Input: '{"task": "health"}'}
        Upkeep:
          Type: Schedule
          Properties: {Schedule: rate(15 minutes), Input: '{"task": "upkeep"}'}

  MaintainRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Principal: {Service: lambda.amazonaws.com}, Action: "sts:AssumeRole"}]
      ManagedPolicyArns: [!Ref WorkerPolicy, !Ref QueryPolicy]
      Policies:
        - PolicyName: maintain
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: sqs:SendMessage
                Resource:
                  - !GetAtt UrlsQueue.Arn
                  - !GetAtt FetchQueue.Arn
                  - !GetAtt RenderQueue.Arn
                  - !GetAtt ExtractQueue.Arn
                  - !GetAtt ModelQueue.Arn
                  - !GetAtt CatalogQueue.Arn
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt ConfigBucket.Arn
              - Effect: Allow
                Action: ["s3:PutObject", "s3:AbortMultipartUpload"]
                Resource: !Sub "${LakeBucket.Arn}/tables/*"
              - Effect: Allow
                Action: ["s3:GetObject", "s3:DeleteObject"]
                Resource: [!Sub "${LakeBucket.Arn}/tables/*", !Sub "${LakeBucket.Arn}/raw/*"]

  WorkerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: What every pagelake function needs.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
            Resource: !GetAtt Logs.Arn
          - Effect: Allow
            Action:
              - "dynamodb:GetItem"
              - "dynamodb:BatchGetItem"
              - "dynamodb:Query"
              - "dynamodb:PutItem"
              - "dynamodb:DeleteItem"
              - "dynamodb:BatchWriteItem"
            Resource: [!GetAtt StateTable.Arn, !Sub "${StateTable.Arn}/index/due"]
          - Effect: Allow
            Action: s3:GetObject
            Resource: !Sub "${LakeBucket.Arn}/catalog/*"
          # Without it, S3 reports a missing object as forbidden.
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !GetAtt LakeBucket.Arn

  QueryPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Query pagelake's tables with Athena.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - "athena:StartQueryExecution"
              - "athena:GetQueryExecution"
              - "athena:GetQueryResults"
              - "athena:StopQueryExecution"
              - "athena:GetWorkGroup"
            Resource:
              - !Sub arn:${AWS::Partition}:athena:${AWS::Region}:${AWS::AccountId}:workgroup/${Workgroup}
          - Effect: Allow
            Action:
              - "glue:GetDatabase"
              - "glue:GetDatabases"
              - "glue:GetTable"
              - "glue:GetTables"
              - "glue:GetPartition"
              - "glue:GetPartitions"
              - "glue:BatchGetPartition"
            Resource:
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:catalog
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:database/${Database}
              - !Sub arn:${AWS::Partition}:glue:${AWS::Region}:${AWS::AccountId}:table/${Database}/*
          - Effect: Allow
            Action: ["s3:GetBucketLocation", "s3:ListBucket"]
            Resource: [!GetAtt LakeBucket.Arn, !GetAtt ResultsBucket.Arn]
          - Effect: Allow
            Action: s3:GetObject
            Resource: [!Sub "${LakeBucket.Arn}/tables/*", !Sub "${LakeBucket.Arn}/model/usage/*"]
          - Effect: Allow
            Action: s3:ListBucketMultipartUploads
            Resource: !GetAtt ResultsBucket.Arn
          - Effect: Allow
            Action:
              - "s3:GetObject"
              - "s3:PutObject"
              - "s3:AbortMultipartUpload"
              - "s3:ListMultipartUploadParts"
            Resource: !Sub "${ResultsBucket.Arn}/*"

  # SQL. The catalog function makes the tables and views.

  Database:
    Type: AWS::Glue::Database
    Properties:
      CatalogId: !Ref AWS::AccountId
      DatabaseInput: {Name: !Ref DatabaseName}

  Workgroup:
    Type: AWS::Athena::WorkGroup
    Properties:
      Name: !Ref AWS::StackName
      RecursiveDeleteOption: true
      WorkGroupConfiguration:
        EnforceWorkGroupConfiguration: true
        BytesScannedCutoffPerQuery: !Ref QueryScanLimitBytes
        PublishCloudWatchMetricsEnabled: true
        EngineVersion: {SelectedEngineVersion: Athena engine version 3}
        ResultConfiguration:
          OutputLocation: !Sub s3://${ResultsBucket}/
          EncryptionConfiguration: {EncryptionOption: SSE_S3}

  JobsQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: Recent jobs
      Database: !Ref Database
      WorkGroup: !Ref Workgroup
      QueryString: |
        SELECT job_id, job_name, min(fetched_at) AS started, max(fetched_at) AS ended,
          count(*) AS pages, count_if(status = 'ok') AS ok, count_if(status = 'failed') AS failed
        FROM pages
        GROUP BY job_id, job_name
        ORDER BY started DESC
        LIMIT 100

  FailuresQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: Failures of the last day, by host and reason
      Database: !Ref Database
      WorkGroup: !Ref Workgroup
      QueryString: |
        SELECT page_host, reason, count(*) AS pages, min(page_url) AS example
        FROM pages
        WHERE status = 'failed' AND fetched_at > localtimestamp - INTERVAL '1' DAY
        GROUP BY page_host, reason
        ORDER BY pages DESC

  RejectsQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: Newest rejected records
      Database: !Ref Database
      WorkGroup: !Ref Workgroup
      QueryString: |
        SELECT fetched_at, page_url, errors, record
        FROM rejects
        ORDER BY fetched_at DESC
        LIMIT 100

  ChangesQuery:
    Type: AWS::Athena::NamedQuery
    Properties:
      Name: Documents changed in the last day
      Database: !Ref Database
      WorkGroup: !Ref Workgroup
      QueryString: |
        SELECT fetched_at, page_url, change
        FROM documents_changes
        WHERE fetched_at > localtimestamp - INTERVAL '1' DAY
        ORDER BY fetched_at DESC

  # Watching.

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: !Sub /pagelake/${AWS::StackName}
      RetentionInDays: !Ref LogRetentionDays

  # Not encrypted with AWS's key for SNS, which CloudWatch alarms may not use.
  AlarmTopic:
    Type: AWS::SNS::Topic

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Messages failed five times. Read the log, mend the cause, then run pagelake retry.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Metrics:
        - {Id: worst, Expression: "SUM(METRICS())"}
        - Id: urls
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt UrlsDeadLetters.QueueName}]
        - Id: fetch
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt FetchDeadLetters.QueueName}]
        - Id: render
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt RenderDeadLetters.QueueName}]
        - Id: extract
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt ExtractDeadLetters.QueueName}]
        - Id: model
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt ModelDeadLetters.QueueName}]
        - Id: catalog
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateNumberOfMessagesVisible
              Dimensions: [{Name: QueueName, Value: !GetAtt CatalogDeadLetters.QueueName}]

  QueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A queue is falling behind. The dashboard shows which; raise its concurrency.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: !Ref QueueAgeAlarmSeconds
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Metrics:
        - {Id: worst, Expression: "MAX(METRICS())"}
        - Id: urls
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !GetAtt UrlsQueue.QueueName}]
        - Id: fetch
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !GetAtt FetchQueue.QueueName}]
        - Id: render
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !GetAtt RenderQueue.QueueName}]
        - Id: extract
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !GetAtt ExtractQueue.QueueName}]
        - Id: model
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !GetAtt ModelQueue.QueueName}]
        - Id: catalog
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Maximum
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions: [{Name: QueueName, Value: !GetAtt CatalogQueue.QueueName}]

  UnhealthyHostsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A job ended with an unhealthy host. pagelake status says which and why.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: !Sub pagelake/${AWS::StackName}
      MetricName: UnhealthyHosts
      Dimensions: [{Name: service, Value: maintain}]
      Statistic: Sum
      Period: 300

  ConfigRefusedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The uploaded configuration was refused, and the one before stays. The log says why.
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 2
      TreatMissingData: notBreaching
      Namespace: !Sub pagelake/${AWS::StackName}
      MetricName: ConfigRefused
      Dimensions: [{Name: service, Value: maintain}]
      Statistic: Maximum
      Period: 60

  MaintainErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The scheduled work is failing (recurring jobs, sweep, health checks or compaction).
      AlarmActions: [!Ref AlarmTopic]
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref MaintainFunction}]
      Statistic: Sum
      Period: 300

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      # Dashboards share one name space across regions.
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Messages waiting", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${UrlsQueue.QueueName}", {"label": "urls"}],
              ["...", "${FetchQueue.QueueName}", {"label": "fetch"}],
              ["...", "${RenderQueue.QueueName}", {"label": "render"}],
              ["...", "${ExtractQueue.QueueName}", {"label": "extract"}],
              ["...", "${ModelQueue.QueueName}", {"label": "model"}],
              ["...", "${CatalogQueue.QueueName}", {"label": "catalog"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Oldest message, seconds", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
              ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${UrlsQueue.QueueName}", {"label": "urls"}],
              ["...", "${FetchQueue.QueueName}", {"label": "fetch"}],
              ["...", "${RenderQueue.QueueName}", {"label": "render"}],
              ["...", "${ExtractQueue.QueueName}", {"label": "extract"}],
              ["...", "${ModelQueue.QueueName}", {"label": "model"}],
              ["...", "${CatalogQueue.QueueName}", {"label": "catalog"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Dead letters", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
              ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${UrlsDeadLetters.QueueName}", {"label": "urls"}],
              ["...", "${FetchDeadLetters.QueueName}", {"label": "fetch"}],
              ["...", "${RenderDeadLetters.QueueName}", {"label": "render"}],
              ["...", "${ExtractDeadLetters.QueueName}", {"label": "extract"}],
              ["...", "${ModelDeadLetters.QueueName}", {"label": "model"}],
              ["...", "${CatalogDeadLetters.QueueName}", {"label": "catalog"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Workers", "region": "${AWS::Region}", "stat": "Maximum", "period": 300, "metrics": [
              ["AWS/Lambda", "ConcurrentExecutions", "FunctionName", "${IntakeFunction}", {"label": "intake"}],
              ["...", "${FetchFunction}", {"label": "fetch"}],
              ["...", "${RenderFunction}", {"label": "render"}],
              ["...", "${ExtractFunction}", {"label": "extract"}],
              ["...", "${ModelFunction}", {"label": "model"}],
              ["...", "${CatalogFunction}", {"label": "catalog"}],
              ["...", "${MaintainFunction}", {"label": "maintain"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Crashes and timeouts", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["AWS/Lambda", "Errors", "FunctionName", "${IntakeFunction}", {"label": "intake"}],
              ["...", "${FetchFunction}", {"label": "fetch"}],
              ["...", "${RenderFunction}", {"label": "render"}],
              ["...", "${ExtractFunction}", {"label": "extract"}],
              ["...", "${ModelFunction}", {"label": "model"}],
              ["...", "${CatalogFunction}", {"label": "catalog"}],
              ["...", "${MaintainFunction}", {"label": "maintain"}]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Failed messages", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["pagelake/${AWS::StackName}", "FailedMessages", "service", "intake"],
              ["...", "fetch"],
              ["...", "render"],
              ["...", "extract"],
              ["...", "model"],
              ["...", "catalog"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "Jobs and hosts", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["pagelake/${AWS::StackName}", "ScheduledJobs", "service", "maintain"],
              ["pagelake/${AWS::StackName}", "EndedJobs", "service", "maintain"],
              ["pagelake/${AWS::StackName}", "UnhealthyHosts", "service", "maintain"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {
            "title": "State table, units", "region": "${AWS::Region}", "stat": "Sum", "period": 300, "metrics": [
              ["AWS/DynamoDB", "ConsumedWriteCapacityUnits", "TableName", "${StateTable}"],
              ["AWS/DynamoDB", "ConsumedReadCapacityUnits", "TableName", "${StateTable}"],
              ["AWS/DynamoDB", "WriteThrottleEvents", "TableName", "${StateTable}"]]}},
          {"type": "log", "width": 24, "height": 6, "properties": {
            "title": "Warnings and errors", "region": "${AWS::Region}",
            "query": "SOURCE '${Logs}' | filter level in ['WARNING', 'ERROR'] | fields service, message, exception_name | sort @timestamp desc | limit 50"}}
        ]}

Outputs:
  UrlsQueue:
    Description: Send URLs here.
    Value: !Ref UrlsQueue
  ConfigBucket:
    Description: Upload pagelake.yaml, maps/ and schemas/ here.
    Value: !Ref ConfigBucket
  LakeBucket:
    Description: Raw pages under raw/, Parquet under tables/, URL lists under lists/.
    Value: !Ref LakeBucket
  Database:
    Description: The Glue database to query.
    Value: !Ref DatabaseName
  Workgroup:
    Description: The Athena workgroup to query in.
    Value: !Ref AWS::StackName
  QueryPolicy:
    Description: Attach this to whoever may only query.
    Value: !Ref QueryPolicy
  AlarmTopic:
    Description: Subscribe to this for alarms.
    Value: !Ref AlarmTopic
  Dashboard: {Value: !Ref Dashboard}
  Logs: {Value: !Ref Logs}
  ResultsBucket: {Value: !Ref ResultsBucket}
  StateTable: {Value: !Ref StateTable}
  FetchQueue: {Value: !Ref FetchQueue}
  RenderQueue: {Value: !Ref RenderQueue}
  ExtractQueue: {Value: !Ref ExtractQueue}
  ModelQueue: {Value: !Ref ModelQueue}
  CatalogQueue: {Value: !Ref CatalogQueue}
  UrlsDeadLetters: {Value: !Ref UrlsDeadLetters}
  FetchDeadLetters: {Value: !Ref FetchDeadLetters}
  RenderDeadLetters: {Value: !Ref RenderDeadLetters}
  ExtractDeadLetters: {Value: !Ref ExtractDeadLetters}
  ModelDeadLetters: {Value: !Ref ModelDeadLetters}
  CatalogDeadLetters: {Value: !Ref CatalogDeadLetters}
  Release: {Value: !Sub "${CoreLayer}"}
