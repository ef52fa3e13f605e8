import type { XmlListener } from './archive.js';

const STRINGS_PER_PAGE = 1024;
const ESCAPE = /_x([0-9a-f]{4})_/gi;

/** Gathers the text of a cell or a shared string: its value or its runs, without a formula or a phonetic guide. */
export class TextGatherer implements XmlListener {
  private gathered = '';
  private isInText = false;
  private isInGuide = false;
  /** Some writers give a cell its text twice: inline, and as a value. */
  private isInline = false;

  open(name: string): void {
    if (name === 'rPh') this.isInGuide = true;
    if (name === 'is') [this.gathered, this.isInline] = ['', true];
    this.isInText = (name === 't' || (name === 'v' && !this.isInline)) && !this.isInGuide;
  }

  text(text: string): void {
    if (this.isInText) this.gathered += text;
  }

  close(name: string): void {
    if (name === 'rPh') this.isInGuide = false;
    this.isInText = false;
  }

  take(): string {
    const text = this.gathered;
    this.gathered = '';
    this.isInline = false;
    if (!text.includes('_x')) return text;
    return text.replace(ESCAPE, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)));
  }
}

/** The strings that cells refer to by number. There can be millions, so they are packed outside the heap. */
export class SharedStrings extends TextGatherer {
  private readonly pages: { readonly bytes: Buffer; readonly ends: Uint32Array }[] = [];
  private unpacked: string[] = [];

  override close(name: string): void {
    super.close(name);
    if (name !== 'si' || this.unpacked.push(this.take()) < STRINGS_PER_PAGE) return;
    const texts = this.unpacked.map((text) => text.toWellFormed());
    let end = 0;
    const ends = Uint32Array.from(texts, (text) => (end += Buffer.byteLength(text)));
    this.pages.push({ bytes: Buffer.from(texts.join('')), ends });
    this.unpacked = [];
  }

  at(index: number): string | undefined {
    const page = this.pages[Math.floor(index / STRINGS_PER_PAGE)];
    if (page === undefined) return this.unpacked[index - this.pages.length * STRINGS_PER_PAGE];
    const place = index % STRINGS_PER_PAGE;
    return page.bytes.toString('utf8', page.ends[place - 1] ?? 0, page.ends[place]);
  }
}
