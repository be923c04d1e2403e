/**
 * Overload control: order first, refuse last.
 *
 * <p>Calls wait at gates and are served by rank ({@link dev.resilience.core.internal.overload.Claim}), so a wrong guess about
 * capacity costs low priorities a little time and high ones nothing. CockroachDB's admission control works in this way.
 *
 * <ul>
 *   <li><b>Known capacity.</b> The gate in front of a connection pool has the pool's size, and learns nothing. The web
 *       server's threads are counted, and the last few are kept for the highest priorities.
 *   <li><b>Unknown capacity.</b> Each feature and route is a flow, whose gate has a congestion window for its limit. The
 *       window shrinks while the flow's delay (its latency, less its baseline and its waits at other gates) is over a target,
 *       as in LEDBAT (RFC 6817) and Swift (Kumar et al., SIGCOMM 2020). Lower priorities have smaller targets, so they
 *       yield on whichever bottleneck they share with higher ones, with no map of who uses what.
 *   <li><b>Refusal.</b> A queue that has been long for about a second is a standing queue, in the sense of CoDel (RFC
 *       8289). It is cut down to a few waiters who may wait only briefly, so that those who are served still have a client.
 *       Otherwise a call is refused only if its deadline is near, or if waiters are using up the server's threads.
 * </ul>
 */
@NullMarked
package dev.resilience.core.internal.overload;

import org.jspecify.annotations.NullMarked;
