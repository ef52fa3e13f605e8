import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

/** The settings with which another process joins the embedded stores of the service that runs on `dataFolder`. */
export function embeddedStoreSettings(dataFolder) {
  const stores = join(dataFolder, 'stores');
  const { accessKeyId, dynamoPort, sqsPort } = JSON.parse(
    readFileSync(join(stores, 'identity.json'), 'utf8'),
  );
  return {
    ENDCAP_DATABASE_URL: `sqlite:${join(stores, 'sql.sqlite')}`,
    ENDCAP_STORAGE_URL: pathToFileURL(join(stores, 'files')).href,
    AWS_ENDPOINT_URL_DYNAMODB: `http://127.0.0.1:${dynamoPort}`,
    AWS_ENDPOINT_URL_SQS: `http://127.0.0.1:${sqsPort}`,
    AWS_ACCESS_KEY_ID: accessKeyId,
  };
}
