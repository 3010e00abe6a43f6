"""The AWS adapters: S3, DynamoDB, SQS, Glue and Athena."""
