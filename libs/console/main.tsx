import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { HashRouter } from 'react-router';
import { cache } from './api/cache';
import { SessionGate } from './session/session-gate';
import { Shell } from './shell/shell';

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={cache}>
      <HashRouter>
        <SessionGate>
          <Shell />
        </SessionGate>
      </HashRouter>
    </QueryClientProvider>
  </StrictMode>,
);
