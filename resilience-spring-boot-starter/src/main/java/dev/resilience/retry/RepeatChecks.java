package dev.resilience.retry;

import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Repeatability;
import dev.resilience.host.SpringHost;
import dev.resilience.sql.UntracedWrites;
import dev.resilience.transaction.Transactions;

/** Joins all that must still hold for an attempt to be repeated. */
public final class RepeatChecks {
    private RepeatChecks() {}

    public static Repeatability of(Call call, boolean idempotent, boolean suspendsTransaction) {
        Repeatability all = idempotent ? Repeatability.ALWAYS : UntracedWrites.noneDuring(call);
        if (call.arguments().length > 0) {
            all = all.and(SingleUseArguments.noneIn(call, idempotent));
        }
        return SpringHost.HAS_TRANSACTIONS ? all.and(Transactions.repeatability(call, suspendsTransaction)) : all;
    }
}
