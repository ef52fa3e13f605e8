import { type ReactNode, use, useEffect, useRef } from 'react';
import { ErrorBoundary } from 'react-error-boundary';
import { NavLink, Navigate, Route, Routes, useLocation } from 'react-router';
import { AdvertiserList } from '../advertisers/advertiser-list';
import { AdvertiserPage, OwnAccountPage } from '../advertisers/advertiser-page';
import type { Scope } from '../api/types';
import { CampaignList } from '../campaigns/campaign-list';
import { CampaignPage } from '../campaigns/campaign-page';
import { DamagedFilesPage } from '../damaged-files/damaged-files-page';
import { Dashboard } from '../dashboard/dashboard';
import { ImportsPage } from '../imports/history/imports-page';
import { KeysPage } from '../access/keys-page';
import { MembersPage } from '../access/members';
import { ReviewQueue } from '../reviews/review-queue';
import { signOut } from '../session/member-session';
import { Lookup } from '../lookup/lookup';
import { OrderConflictsPage } from '../orders/order-conflicts';
import { SegmentList } from '../segments/segment-list';
import { SegmentPage } from '../segments/segment-page';
import { CallerContext, allows } from '../session/caller';
import { Statement } from '../statement/statement';
import { Button } from '../ui/button';
import { DialogHost } from '../ui/dialog';
import { Empty, Note } from '../ui/states';
import { ActionButton, Toasts } from '../ui/toasts';

interface Screen {
  readonly path: string;
  /** Without one, it is reached only by links from other screens. */
  readonly label?: string;
  readonly anyOf: readonly Scope[];
  /** Without it, the screen is for the shop's staff alone. */
  readonly shownTo?: 'everyone' | 'advertisers';
  readonly routes: Record<string, ReactNode>;
}

const SCREENS: readonly Screen[] = [
  {
    path: '/dashboard',
    label: 'Dashboard',
    anyOf: ['report'],
    shownTo: 'everyone',
    routes: { ':queryId?': <Dashboard /> },
  },
  {
    path: '/campaigns',
    label: 'Campaigns',
    anyOf: ['read'],
    shownTo: 'everyone',
    routes: { '': <CampaignList />, ':id': <CampaignPage /> },
  },
  { path: '/reviews', label: 'Reviews', anyOf: ['read'], routes: { '': <ReviewQueue /> } },
  {
    path: '/advertisers',
    label: 'Advertisers',
    anyOf: ['read'],
    routes: { '': <AdvertiserList />, ':id': <AdvertiserPage /> },
  },
  {
    path: '/segments',
    label: 'Segments',
    anyOf: ['read'],
    routes: { '': <SegmentList />, ':id': <SegmentPage /> },
  },
  {
    path: '/statement',
    label: 'Statement',
    anyOf: ['read', 'report'],
    shownTo: 'everyone',
    routes: { '': <Statement /> },
  },
  {
    path: '/account',
    label: 'Account',
    anyOf: ['read'],
    shownTo: 'advertisers',
    routes: { '': <OwnAccountPage /> },
  },
  { path: '/imports', label: 'Imports', anyOf: ['read'], routes: { '': <ImportsPage /> } },
  { path: '/order-conflicts', anyOf: ['read'], routes: { '': <OrderConflictsPage /> } },
  { path: '/lookup', label: 'User look-up', anyOf: ['read', 'serve', 'privacy'], routes: { '': <Lookup /> } },
  { path: '/members', label: 'Members', anyOf: ['admin'], routes: { '': <MembersPage /> } },
  { path: '/keys', label: 'Keys', anyOf: ['admin'], routes: { '': <KeysPage /> } },
  { path: '/damaged-files', label: 'Damaged files', anyOf: ['admin'], routes: { '': <DamagedFilesPage /> } },
];

export function Shell(): ReactNode {
  const caller = use(CallerContext);
  const isStaff = caller.advertiserId === undefined;
  const screens = SCREENS.filter(
    ({ anyOf, shownTo }) =>
      (isStaff ? shownTo !== 'advertisers' : shownTo !== undefined) &&
      anyOf.some((scope) => allows(caller, scope)),
  );
  const main = useRef<HTMLElement>(null);
  const { pathname } = useLocation();
  useEffect(() => {
    // The link that was followed may have gone with its page, and taken the focus along.
    if (document.activeElement === document.body) main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pathname]);
  return (
    <>
      <header className="top-bar">
        <Button className="skip" onClick={() => main.current?.focus()}>
          Skip to content
        </Button>
        <span className="brand">
          <img src="./icon.svg" alt="" width={24} height={24} />
          Endcap
        </span>
        <nav aria-label="Screens">
          {screens
            .filter(({ label }) => label)
            .map(({ path, label }) => (
              <NavLink key={path} to={path}>
                {label}
              </NavLink>
            ))}
        </nav>
        <span className="caller" title={`Scopes: ${caller.scopes.join(', ')}`}>
          {caller.user}
        </span>
        <ActionButton look="quiet" action={signOut}>
          Sign out
        </ActionButton>
      </header>
      <main ref={main} tabIndex={-1} className="page">
        <ErrorBoundary fallback={<Broken />} resetKeys={[pathname]}>
          <DialogHost>
            <Routes>
              {screens[0] && <Route index element={<Navigate to={screens[0].path} replace />} />}
              {screens.flatMap(({ path, routes }) =>
                Object.entries(routes).map(([rest, element]) => (
                  <Route key={path + rest} path={`${path}/${rest}`} element={element} />
                )),
              )}
              <Route
                path="*"
                element={
                  <Empty title="Nothing here for this key">
                    The page does not exist, or needs a scope that your key lacks. It has:{' '}
                    {caller.scopes.join(', ')}.
                  </Empty>
                }
              />
            </Routes>
          </DialogHost>
        </ErrorBoundary>
      </main>
      <Toasts />
    </>
  );
}

/** Most likely the service was upgraded, and a script that this page still asks for is gone. */
function Broken(): ReactNode {
  return (
    <Note tone="bad">
      This screen could not be shown. Reloading usually helps.
      <Button onClick={() => location.reload()}>Reload</Button>
    </Note>
  );
}
