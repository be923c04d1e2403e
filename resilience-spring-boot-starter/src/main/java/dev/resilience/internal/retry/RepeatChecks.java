package dev.resilience.internal.retry;

import dev.resilience.core.spi.Call;
import dev.resilience.internal.sql.UntracedWrites;
import dev.resilience.internal.support.Libraries;
import dev.resilience.internal.support.Repeatability;
import dev.resilience.internal.transaction.Transactions;

/** Combines all the conditions that must still hold for an attempt to be repeated. */
public final class RepeatChecks {
    private RepeatChecks() {}

    public static Repeatability of(Call call, boolean idempotent, boolean suspendsTransaction) {
        Repeatability all = idempotent ? Repeatability.ALWAYS : UntracedWrites.noneDuring(call);
        if (call.arguments().length > 0) {
            all = all.and(SingleUseArguments.noneIn(call, idempotent));
        }
        return Libraries.HAS_TRANSACTIONS ? all.and(Transactions.repeatability(call, suspendsTransaction)) : all;
    }
}
