/**
 * Cancels JDBC work at the deadline, keeps interrupts away from drivers, and tells retries what was written.
 *
 * <p>On PostgreSQL, MySQL and MariaDB, each cancel opens a new connection, so cancels are bounded. A statement gets at
 * most 3, each after the one before has returned. A pool has at most 8 in progress; the others wait, and are dropped
 * when their connection is aborted. After a cancel has failed, the pool sends none for 1 second. A cancel never hits
 * the next statement, because the caller waits for its answer or else the connection is aborted. Under a URL with
 * several hosts, an aborted connection does not fail over, so its statement is not sent again.
 *
 * <p>A pool validates an idle connection on the borrower's thread, where nothing can stop it. So under a deadline
 * another thread borrows for the caller, unless the pool is about to lend a connection that came back in the last 400
 * ms. One race remains: if another borrower takes that connection just as the database stops answering, the caller
 * waits for the pool's validation. A routing data source chooses its target on the caller's thread. The wait at the
 * pool's gate counts against the pool's own timeout.
 *
 * <p>Once a LOB, a stream or an unwrapped object was handed out, only the thread's stack shows whether it is inside the
 * driver. A wait outside the driver is then interrupted up to 100 ms late. Reactor's own interrupt, when it cancels
 * work on {@code boundedElastic}, cannot be held back.
 */
@NullMarked
package dev.resilience.internal.jdbc;

import org.jspecify.annotations.NullMarked;
