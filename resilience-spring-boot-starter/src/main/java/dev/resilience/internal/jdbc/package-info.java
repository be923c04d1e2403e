/**
 * Cancels JDBC work at the deadline, keeps interrupts away from drivers, and tells retries what was written. Start at
 * {@code ConnectionLender}, which wraps each connection, and {@code ConnectionWatchdog}, which applies the deadline to
 * it.
 *
 * <p>On PostgreSQL, MySQL and MariaDB, each cancel opens a new connection, so the number of cancels is limited. A
 * statement gets at most 3, one after the other. A pool has at most 8 in progress; the others wait, and are dropped
 * when their connection is aborted. After a cancel has failed, the pool sends none for 1 second. A cancel never hits
 * the next statement, because the caller either waits for its reply or aborts the connection. With a multi-host URL, an
 * aborted connection does not fail over, so its statement is not sent again.
 *
 * <p>A pool validates an idle connection on the borrower's thread, where nothing can stop it. So under a deadline,
 * another thread borrows for the caller, unless the pool is about to lend a connection that was returned in the last
 * 400 ms. One race remains: if another borrower takes that connection just as the database stops answering, the caller
 * waits for the pool's validation. A routing data source chooses its target on the caller's thread. The wait at the
 * pool's gate counts against the pool's own timeout.
 *
 * <p>Once the application has a LOB, a stream or an unwrapped object, only the thread's stack trace shows whether it is
 * inside the driver. A wait outside the driver is then interrupted up to 100 ms late. When Reactor cancels work on
 * {@code boundedElastic}, it sends its own interrupt, which cannot be held back.
 */
@NullMarked
package dev.resilience.internal.jdbc;

import org.jspecify.annotations.NullMarked;
