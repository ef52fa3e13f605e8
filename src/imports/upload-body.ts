import { ApiExtension } from '@nestjs/swagger';

/** Nest gives all of a body's media types one schema, so the OpenAPI builder takes the body from this extension. */
export const UPLOAD_BODY_EXTENSION = 'x-upload-body';

/** Documents a streamed body, from an example of each media type. */
export function UploadBody(examples: Readonly<Record<string, string | object>>): MethodDecorator {
  const content = Object.fromEntries(
    Object.entries(examples).map(([type, example]) => [type, { schema: { type: typeof example }, example }]),
  );
  return ApiExtension(UPLOAD_BODY_EXTENSION, { required: true, content });
}
