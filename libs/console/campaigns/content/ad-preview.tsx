import { type ReactNode, useState } from 'react';
import type { Campaign } from '../../api/types';
import { Button } from '../../ui/button';
import { Note } from '../../ui/states';
import { type ContentDraft, contentDraftOf, isScript, schemeOf } from './content';

/** A campaign's whole content: the preview, and the JSON that it does not show. */
export function Content({ content }: { content: Campaign['content'] }): ReactNode {
  const draft = contentDraftOf(content);
  if (Object.values(draft).every((value) => value === '')) return <span className="muted">None</span>;
  return (
    <div className="stack">
      <AdPreview {...draft} />
      {draft.otherContent && <pre>{draft.otherContent}</pre>}
    </div>
  );
}

/** Roughly what a shopper sees. The app decides how it really looks. */
export function AdPreview({ title, text, image, link }: ContentDraft): ReactNode {
  if (title + text + image + link === '') return null;
  return (
    <figure className="ad" aria-label="Preview">
      {image && <AdImage key={image} address={image} />}
      {title && <strong>{title}</strong>}
      {text && <p>{text}</p>}
      {link && <AdLink address={link} />}
      {[image, link].some(isScript) && <Note tone="bad">Its link or image is a script, not an address.</Note>}
    </figure>
  );
}

/** Loading it tells its host who is looking, so it waits for a click. */
function AdImage({ address }: { address: string }): ReactNode {
  const [state, setState] = useState<'waiting' | 'shown' | 'failed'>('waiting');
  if (state === 'shown') return <img src={address} alt="" onError={() => setState('failed')} />;
  const canLoad = schemeOf(address) === 'https:';
  return (
    <div className="ad-image">
      {canLoad && <Button onClick={() => setState('shown')}>Show image</Button>}
      {state === 'failed' && <small>It could not be loaded.</small>}
      <small>{address}</small>
      {!canLoad && <small>Only an https:// image can be shown here.</small>}
    </div>
  );
}

/** Only a web address can be followed. An app's own link is shown as text. */
function AdLink({ address }: { address: string }): ReactNode {
  if (!['https:', 'http:'].includes(schemeOf(address) ?? '')) return <small>{address}</small>;
  return (
    <a href={address} target="_blank" rel="noreferrer">
      {address}
    </a>
  );
}
