/**
 * Ends outgoing HTTP calls at the deadline, tells the next service how much time it has, and throttles the requests
 * that it sheds.
 */
@NullMarked
package dev.resilience.internal.httpclient;

import org.jspecify.annotations.NullMarked;
