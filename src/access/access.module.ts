import { Module } from '@nestjs/common';
import type { ModuleStores } from '#platform';
import { Gate } from './gate.js';
import { KeyRow } from './key-row.js';
import { KeyStore } from './key-store.js';
import { KeysController } from './keys.controller.js';

export const ACCESS_STORES: ModuleStores = { entities: [KeyRow] };

@Module({ controllers: [KeysController], providers: [Gate, KeyStore] })
export class AccessModule {}
