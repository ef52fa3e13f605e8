import { fieldFaults, hasCode } from '../../api/api-error';
import { sentence } from '../../ui/format';
import { DIMENSIONS, type Dimension, type Selection, filterValues } from './selection';

/** The service's own objections to these list the names that its API takes. */
const FAULTS: Record<string, string> = {
  period: 'This period cannot be shown. Choose another, with its first day no later than its last.',
  timeZone: 'This time zone is unknown. Choose another.',
  compare: 'This period has nothing to be compared with in that way. Choose another comparison.',
  interval: 'The period has too many of the steps chosen. Take longer steps, or a shorter period.',
};

const FILTER_RULES: Partial<Record<Dimension, string>> = {
  device: 'is unknown',
  domain: 'is not a domain. Give one such as www.example.com, with nothing before or after it',
  url: 'is not a page that is counted. Give its path, such as /a.html, without the domain or tracking codes',
  campaignId: 'is not the ID of a campaign. Tick one under “Filter…”, or type its ID',
};

function describeFault(path: string, message: string, selection: Selection): string {
  const [field = '', name, index] = path.replace(/^endpoints\.\d+\.params\./, '').split('.');
  if (field !== 'filters') return FAULTS[field] ?? sentence(`The selection ${message}`);
  const dimension = name as Dimension;
  const noun = DIMENSIONS[dimension].toLowerCase();
  if (index === undefined) return sentence(`The filter by ${noun} ${message}`);
  const value = filterValues(selection, dimension)[Number(index)];
  return sentence(`The ${noun} “${value}” ${FILTER_RULES[dimension] ?? message}`);
}

/** A refusal in the dashboard's words, naming the value that is at fault. */
export function inDashboardWords(error: Error, selection: Selection): Error {
  if (hasCode(error, 'version_gone'))
    return new Error('The data has moved on too far since these figures were drawn. Refresh them first.');
  const faults = fieldFaults(error).map(({ path, message }) => describeFault(path, message, selection));
  return faults.length === 0 ? error : new Error([...new Set(faults)].join(' '));
}
