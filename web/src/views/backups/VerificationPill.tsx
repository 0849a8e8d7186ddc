import type { Backup } from "../../api/types";
import { verificationOf } from "../../lib/backups";
import { Pill } from "../../ui/tones";

const VERIFICATIONS = {
  verified: { tone: "good", label: "Verified" },
  failed: { tone: "bad", label: "Verification failed" },
  pending: { tone: "busy", label: "Verifying" },
  none: { tone: "neutral", label: "Not verified" },
} as const;

export function VerificationPill({ backup }: { backup: Backup }) {
  const { tone, label } = VERIFICATIONS[verificationOf(backup)];
  return (
    <Pill tone={tone} plain>
      {label}
    </Pill>
  );
}
