/** What one guarded call costs beside the peers, and what keys, start-up and a long run cost. */
@NullMarked
package dev.resilience.benchmarks.calls;

import org.jspecify.annotations.NullMarked;
