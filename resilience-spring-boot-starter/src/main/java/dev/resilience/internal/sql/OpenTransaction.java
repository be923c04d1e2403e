package dev.resilience.internal.sql;

import dev.resilience.core.spi.Call;
import dev.resilience.core.spi.WriteLog;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The open transaction of one connection: whether it holds a write, and the write logs of the calls that have used it.
 */
public final class OpenTransaction {
    private final List<WriteLog> writeLogs = new ArrayList<>(0);
    private boolean holdsWrite;

    public synchronized void add(@Nullable Call call, StatementKind kind) {
        holdsWrite |= kind != StatementKind.QUERY;
        WriteLog log = call == null ? null : call.writes();
        if (log != null) {
            log.joinTransaction(writeLogs);
        }
    }

    public synchronized boolean holdsWrite() {
        return holdsWrite;
    }

    /** Returns whether a write may have taken effect. The connection's next statement starts a new transaction. */
    public synchronized boolean end(boolean mayHaveCommitted) {
        boolean wrote = holdsWrite && mayHaveCommitted;
        holdsWrite = false;
        for (WriteLog log : writeLogs) {
            if (wrote) {
                log.markWritten();
            }
            log.leaveTransaction();
        }
        writeLogs.clear();
        return wrote;
    }
}
