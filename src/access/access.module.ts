import { Module } from '@nestjs/common';
import { ChangePollerModule } from '#sql';
import type { ModuleStores } from '#storage';
import { AuthHook } from './auth-hook.js';
import { KeySnapshot } from './key-snapshot.js';
import { KeyRow } from './key-row.js';
import { KeyStore } from './key-store.js';
import { KeysController } from './keys.controller.js';

export const ACCESS_STORES: ModuleStores = { entities: [KeyRow] };

@Module({
  imports: [ChangePollerModule],
  controllers: [KeysController],
  providers: [AuthHook, KeySnapshot, KeyStore],
})
export class AccessModule {}
