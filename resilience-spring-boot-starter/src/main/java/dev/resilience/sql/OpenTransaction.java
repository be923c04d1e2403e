package dev.resilience.sql;

import dev.resilience.core.internal.Call;
import dev.resilience.core.internal.Writes;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The transaction that one connection is in: whether it holds a write, and whose statements it has run. */
public final class OpenTransaction {
    private final List<Writes> users = new ArrayList<>(0);
    private boolean holdsWrite;

    public synchronized void add(@Nullable Call call, StatementKind kind) {
        holdsWrite |= kind != StatementKind.QUERY;
        Writes record = call == null ? null : call.writes();
        if (record != null) {
            record.joinTransaction(users);
        }
    }

    public synchronized boolean holdsWrite() {
        return holdsWrite;
    }

    /** Returns whether a write may have taken effect. The connection's next statement starts a new transaction. */
    public synchronized boolean end(boolean mayHaveCommitted) {
        boolean wrote = holdsWrite && mayHaveCommitted;
        holdsWrite = false;
        for (Writes record : users) {
            if (wrote) {
                record.markWritten();
            }
            record.leaveTransaction();
        }
        users.clear();
        return wrote;
    }
}
