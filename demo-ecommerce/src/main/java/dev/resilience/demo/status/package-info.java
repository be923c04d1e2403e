/** Shows the operator's switches to every visitor. The shop's own code needs only the {@code Degraded} header. */
@NullMarked
package dev.resilience.demo.status;

import org.jspecify.annotations.NullMarked;
