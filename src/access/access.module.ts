import { Module } from '@nestjs/common';
import { ChangePollerModule } from '#sql';
import type { ModuleStores } from '#storage';
import { AdvertiserIsolation } from './advertiser-isolation.js';
import { AuthHook } from './auth-hook.js';
import { KeyRow } from './keys/key-row.js';
import { KeySnapshot } from './keys/key-snapshot.js';
import { KeyStore } from './keys/key-store.js';
import { KeysController } from './keys/keys.controller.js';
import { MemberRow } from './members/member-row.js';
import { MemberService } from './members/member.service.js';
import { MembersController } from './members/members.controller.js';
import { SessionCookies } from './members/session-cookies.js';
import { SignInController } from './members/sign-in.controller.js';
import { SignInService } from './members/sign-in.service.js';

export const ACCESS_STORES: ModuleStores = { entities: [KeyRow, MemberRow] };

@Module({
  imports: [ChangePollerModule],
  controllers: [KeysController, MembersController, SignInController],
  providers: [
    AdvertiserIsolation,
    AuthHook,
    KeySnapshot,
    KeyStore,
    MemberService,
    SessionCookies,
    SignInService,
  ],
})
export class AccessModule {}
