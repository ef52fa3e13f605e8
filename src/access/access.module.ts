import { Module } from '@nestjs/common';
import { RuntimeModule } from '#runtime';
import type { ModuleStores } from '#storage';
import { AuthHook } from './auth-hook.js';
import { KeyCache } from './key-cache.js';
import { KeyRow } from './key-row.js';
import { KeyStore } from './key-store.js';
import { KeysController } from './keys.controller.js';

export const ACCESS_STORES: ModuleStores = { entities: [KeyRow] };

@Module({
  imports: [RuntimeModule],
  controllers: [KeysController],
  providers: [AuthHook, KeyCache, KeyStore],
})
export class AccessModule {}
