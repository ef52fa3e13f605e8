import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { FORBIDDEN, NOT_FOUND, type Problem } from '#core';
import { Sql, hasRow } from '#sql';
import type { AccessRule, Narrowing } from './scopes.js';

/** The query of a route that says `own-rows`. */
export interface OwnRows {
  advertiserId?: string | undefined;
  readonly campaignId?: string | undefined;
}

/**
 * Keeps an advertiser's key to its own things. A route is closed to it unless it declares how it is narrowed. Another's
 * object gets the same answer here as one that does not exist.
 */
@Injectable()
export class AdvertiserIsolation {
  constructor(private readonly sql: Sql) {}

  /** Asked before the body is read. */
  refusalOf(request: FastifyRequest): Problem | undefined {
    return narrowingOf(request) ? undefined : FORBIDDEN.because('This route is closed to advertisers.');
  }

  /** For a request whose arguments are valid. It rejects unless they name the advertiser's own objects. */
  async narrow(request: FastifyRequest, advertiserId: string): Promise<void> {
    const narrowing = narrowingOf(request);
    const { id = '' } = request.params as { id?: string };
    if (narrowing === 'own-campaign') await this.assertOwnCampaign(id, advertiserId);
    if (narrowing === 'own-advertiser') assertSelf(id, advertiserId);
    if (narrowing !== 'own-rows') return;
    const query = request.query as OwnRows;
    assertSelf(query.advertiserId ?? advertiserId, advertiserId);
    if (query.campaignId !== undefined) await this.assertOwnCampaign(query.campaignId, advertiserId);
    query.advertiserId = advertiserId;
  }

  /** From SQL, since a snapshot may be from before the campaign was given to another. The campaign module imports this one. */
  private async assertOwnCampaign(id: string, advertiserId: string): Promise<void> {
    const own = 'campaigns WHERE id = ? AND advertiserId = ?';
    if (!(await this.sql.run((db) => hasRow(db, own, [id, advertiserId]))))
      throw NOT_FOUND.because(`There is no campaign "${id}".`);
  }
}

function narrowingOf(request: FastifyRequest): Narrowing | undefined {
  return (request.routeOptions.config.policy as AccessRule | undefined)?.forAdvertisers;
}

function assertSelf(id: string, advertiserId: string): void {
  if (id !== advertiserId) throw NOT_FOUND.because(`There is no advertiser "${id}".`);
}
