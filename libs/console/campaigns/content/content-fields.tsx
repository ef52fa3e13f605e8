import type { ReactNode } from 'react';
import { TextArea, TextField } from '../../ui/form';
import type { Bind } from '../../ui/use-draft';
import type { CampaignDraft } from '../editing/campaign-draft';
import { AdPreview } from './ad-preview';
import { isScript } from './content';

export function ContentFields({
  draft,
  bind,
}: {
  draft: CampaignDraft;
  bind: Bind<CampaignDraft>;
}): ReactNode {
  const address = (name: 'image' | 'link', label: string): ReactNode => (
    <TextField
      label={label}
      inputMode="url"
      placeholder="https://"
      ref={(input) =>
        input?.setCustomValidity(isScript(draft[name]) ? 'Enter an address, not a script.' : '')
      }
      {...bind(name)}
    />
  );
  return (
    <>
      <h3>What it shows</h3>
      <TextField label="Title" {...bind('title')} />
      <TextArea label="Text" className="prose" rows={2} {...bind('text')} />
      <div className="pair">
        {address('image', 'Image')}
        {address('link', 'Link')}
      </div>
      <AdPreview {...draft} />
      <TextArea
        label="Other content"
        path="content"
        hint="Any more JSON that the app receives with the campaign."
        rows={Math.min(8, draft.otherContent.split('\n').length)}
        spellCheck={false}
        {...bind('otherContent')}
      />
    </>
  );
}
