/** Shared limits on a real Redis, beside Bucket4j. */
@NullMarked
package dev.resilience.benchmarks.cluster;

import org.jspecify.annotations.NullMarked;
