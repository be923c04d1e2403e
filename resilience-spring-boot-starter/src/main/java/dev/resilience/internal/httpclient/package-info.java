/** Ends outgoing HTTP calls at the deadline, and tells the next service how much time it has. */
@NullMarked
package dev.resilience.internal.httpclient;

import org.jspecify.annotations.NullMarked;
