// Runs the stand-ins for DynamoDB, SQS and S3 on a folder. Unlike `endcap local`, it loads nothing else of the service.
import { startStandIns } from '#embedded';

const { dynamoEndpoint, sqsEndpoint, region, credentials } = await startStandIns(process.argv[2]);
console.log(
  JSON.stringify({
    AWS_ENDPOINT_URL_DYNAMODB: dynamoEndpoint,
    AWS_ENDPOINT_URL_SQS: sqsEndpoint,
    AWS_ENDPOINT_URL_S3: sqsEndpoint,
    AWS_REGION: region,
    AWS_ACCESS_KEY_ID: credentials.accessKeyId,
    AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
    AWS_EC2_METADATA_DISABLED: 'true',
  }),
);
