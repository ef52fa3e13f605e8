import { Module } from '@nestjs/common';
import type { ModuleStores } from '#storage';
import { ChangeRow } from './change-row.js';
import { ChangeService } from './change.service.js';

export const AUDIT_STORES: ModuleStores = { entities: [ChangeRow] };

@Module({ providers: [ChangeService], exports: [ChangeService] })
export class AuditModule {}
