/**
 * What integrations and new kinds of guard need from the engine. Start at {@link dev.resilience.core.spi.Engine}.
 *
 * <p>What an integration calls depends on what its library does:
 *
 * <ul>
 *   <li>It receives work: {@code Engine.plan} with your own {@code CallSite}, then {@code Plan.newCall}, and then {@code
 *       Call.run}, {@code Call.runAsync} or {@code ReactiveDriver}.
 *   <li>It calls another system: {@code CurrentCall.deadline()} to stop in time, and {@code Call.noteRemoteFailure}.
 *   <li>It writes data: {@code Call.beginWrite}, so that no retry repeats the write.
 *   <li>It blocks when it is stopped: {@code TimeSource.execute} with its own group. A timer's task must never block.
 *   <li>It moves work to another thread: {@code Call.fork} and {@code CurrentCall.set}.
 *   <li>It runs a publisher's work outside Reactor's schedulers: {@code ReactiveDriver.beginWork}, so that a bulkhead
 *       still counts that work after a cancel.
 * </ul>
 *
 * <p>Inside the starter, read a field that has no getter with {@code PrivateField}, which reports a missing one at
 * start-up.
 */
@NullMarked
package dev.resilience.core.spi;

import org.jspecify.annotations.NullMarked;
