/** How many bits a frozen weight takes on the device. */
import { z } from 'zod';

/** The most exact first. */
export const PRECISIONS = [16, 8, 4] as const;
export type Precision = (typeof PRECISIONS)[number];
/** `auto` is the most exact that fits. */
export type PrecisionChoice = Precision | 'auto';

const CHOICES = ['auto', ...PRECISIONS] as const;

/** A form or a flag gives the number as text. */
export const precisionSchema: z.ZodType<PrecisionChoice> = z.preprocess(
  (value) => CHOICES.find((choice) => String(choice) === String(value).toLowerCase()) ?? value,
  z.literal(CHOICES, 'use auto, 16, 8 or 4'),
);
