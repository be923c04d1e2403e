/** Ends outgoing HTTP calls at the deadline, and tells the next service how much time it has. */
@NullMarked
package dev.resilience.web.client;

import org.jspecify.annotations.NullMarked;
