/** Open-loop HTTP load on loopback. Start at {@link dev.resilience.load.Generator}. */
@NullMarked
package dev.resilience.load;

import org.jspecify.annotations.NullMarked;
