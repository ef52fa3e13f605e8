import { describeFailure } from './failure-words';

export interface Announcement {
  readonly text: string;
  readonly isFailure: boolean;
}

let listener: ((announcement: Announcement) => void) | undefined;

export function onAnnouncement(next: typeof listener): void {
  listener = next;
}

export function announce(text: string, { isFailure = false } = {}): void {
  listener?.({ text, isFailure });
}

export function announceFailure(error: Error, task?: string): void {
  const reason = describeFailure(error).join(' ');
  announce(task === undefined ? reason : `${task.replace(/\?$/, '')}: ${reason}`, { isFailure: true });
}
