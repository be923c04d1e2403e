/** How promptly timeouts end work, whether they agree with commits, and how far retries multiply. */
@NullMarked
package dev.resilience.benchmarks.deadlines;

import org.jspecify.annotations.NullMarked;
