const WORKBOOK_TYPE = 'application/vnd.openxmlformats-officedocument.spreadsheetml.sheet';

export interface ChosenFile {
  readonly file: File | undefined;
  readonly charset: string;
  readonly sheet: string;
  readonly hiddenRows: '' | 'skip' | 'read';
  /** With a heading, only the rows that have `whereValue` under it are read. */
  readonly whereHeading: string;
  readonly whereValue: string;
}

export const NO_FILE: ChosenFile = {
  file: undefined,
  charset: 'utf-8',
  sheet: '',
  hiddenRows: '',
  whereHeading: '',
  whereValue: '',
};

interface FileBody {
  readonly headers: Record<string, string | undefined>;
  readonly body: File;
}

/** A browser holds on to a file as it was when it was chosen, and cannot read it once it has been saved again. */
export class ChangedFileError extends Error {
  constructor({ name }: File) {
    super(`“${name}” has changed or moved since you chose it. Choose it again, and check it.`);
  }
}

/** The name tells the format, because Windows tells the browser that a CSV file is an Excel workbook. */
export function extensionOf(file: File | undefined): string {
  return /\.(\w+)$/.exec(file?.name.toLowerCase().replace(/\.gz$/, '') ?? '')?.[1] ?? '';
}

export function isWorkbook(file: File | undefined): boolean {
  return extensionOf(file) === 'xlsx';
}

/** The query parameters that every upload takes. */
export function fileQuery({ file, sheet, hiddenRows, whereHeading, whereValue }: ChosenFile): {
  fileName?: string;
  sheet?: string;
  hiddenRows?: 'skip' | 'read';
  where?: string;
} {
  return {
    fileName: file?.name,
    ...(isWorkbook(file) && { sheet: sheet || undefined, hiddenRows: hiddenRows || undefined }),
    where: whereHeading.trim() === '' ? undefined : `${whereHeading}:${whereValue}`,
  };
}

/** The options of a request that sends the file. `textType` is its media type, unless it is a workbook. */
export async function fileBody({ file, charset }: ChosenFile, textType: string): Promise<FileBody> {
  if (file === undefined) throw new Error('Choose a file.');
  if (['xls', 'ods', 'numbers'].includes(extensionOf(file)))
    throw new Error('That kind of workbook cannot be read. Save it as .xlsx or CSV, and upload that.');
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => Promise.reject(new ChangedFileError(file)));
  if (file.size === 0) throw new Error(`“${file.name}” is empty.`);
  return {
    headers: {
      'content-type': isWorkbook(file) ? WORKBOOK_TYPE : `${textType}; charset=${charset}`,
      'content-encoding': /\.gz$/i.test(file.name) ? 'gzip' : undefined,
    },
    // The browser streams the file from disk, byte for byte.
    body: file,
  };
}
