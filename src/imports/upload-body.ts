import { ApiExtension } from '@nestjs/swagger';
import { WORKBOOK_TYPE } from './upload-store.js';

/** Nest gives all of a body's media types one schema, so the OpenAPI builder takes the body from this extension. */
export const UPLOAD_BODY_EXTENSION = 'x-upload-body';

/** Documents a streamed body, from an example of each media type but the workbook, which every upload takes. */
export function UploadBody(examples: Readonly<Record<string, string | object>>): MethodDecorator {
  const content = Object.fromEntries(
    Object.entries(examples).map(([type, example]) => [type, { schema: { type: typeof example }, example }]),
  );
  const workbook = { [WORKBOOK_TYPE]: { schema: { type: 'string', format: 'binary' } } };
  return ApiExtension(UPLOAD_BODY_EXTENSION, { required: true, content: { ...content, ...workbook } });
}
