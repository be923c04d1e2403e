/**
 * Overload control: order first, refuse last.
 *
 * <p>Calls wait at gates and are served by rank ({@link dev.resilience.core.internal.overload.QueuedCall}). So a wrong
 * guess about capacity costs low priorities a little time and high ones nothing, as in CockroachDB's admission control.
 *
 * <ul>
 *   <li><b>Known capacity.</b> The gate in front of a connection pool has the pool's size, and learns nothing. The web
 *       server's threads are counted, and the last few are kept for the highest priorities.
 *   <li><b>Unknown capacity.</b> Each feature and route is a flow, whose gate has a congestion window for its limit. The
 *       window shrinks while the flow's delay (its latency, less its baseline and its waits at other gates) is over a target,
 *       as in LEDBAT (RFC 6817) and Swift (Kumar et al., SIGCOMM 2020). Lower priorities have smaller targets, so they
 *       yield on whichever bottleneck they share with higher ones, with no map of who uses what.
 *   <li><b>Refusal.</b> A queue that has been long for about a second is a standing queue, in the sense of CoDel (RFC
 *       8289). It is cut down to a few waiters who may wait only briefly, so that their clients are still there.
 *       Otherwise a call is refused only if its deadline is near, or if waiters are using up the server's threads.
 * </ul>
 *
 * <p>Three terms recur. <em>Important</em> work is P0 or P1. An <em>optional part</em> is a feature that more important work
 * calls, such as the recommendations on a product page. A <em>patient</em> call, such as a job's, stays in a long queue.
 *
 * <p>A wait for a permit or a backoff does not count as delay, and a {@code Flux} is timed to its first element. Netty and virtual
 * threads have no number of threads to count, so the wait of an empty task in their executor counts as delay. A future
 * or a publisher waits without a thread, and a blocking method on an event loop never waits for its window.
 *
 * <p>While there is P0 or P1 work, a new P2 or P3 flow starts with 16 calls at a time, and doubles that twice a second
 * until one ends. A flow that stops answering is stalled: it is held to a few dozen threads beyond its usual number
 * until one call answers. That does not apply to P0, or to calls that hold no thread.
 *
 * <p>A gate with no waiters takes no lock. Memory is fixed for each flow (at most 2,000 routes for each HTTP method),
 * plus 400 KB for callers and a small object for each call in flight.
 *
 * <p>{@code ./mvnw test -pl resilience-core -Dtest='*ScenariosTest' -Dfigures=true} plays surges through the real gates
 * in virtual time, and prints the worst of 20 seeds.
 */
@NullMarked
package dev.resilience.core.internal.overload;

import org.jspecify.annotations.NullMarked;
