import { Controller, Get, Post } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { z } from 'zod';
import { Actor, Operation } from '../../access/index.js';
import { DeadLetterService, type DeadLetterView, deadLettersSchema } from './dead-letter.service.js';

const replaySchema = z.object({ replayed: z.int().min(0) });

@ApiTags('Events')
@Controller('v1/events/dead-letters')
export class DeadLettersController {
  constructor(private readonly deadLetters: DeadLetterService) {}

  @Get()
  @Operation({
    summary: 'See the event messages that could not be ingested',
    scopes: ['admin'],
    answers: deadLettersSchema,
  })
  view(): Promise<DeadLetterView> {
    return this.deadLetters.view();
  }

  @Post('replay')
  @Operation({
    summary: 'Send up to 1,000 of them to ingestion again',
    scopes: ['admin'],
    answers: replaySchema,
  })
  async replay(@Actor() actor: string): Promise<z.infer<typeof replaySchema>> {
    return { replayed: await this.deadLetters.replay(actor) };
  }
}
