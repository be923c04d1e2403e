/** Ends outgoing HTTP calls at the deadline, tells the next service how much time it has, and holds back what it sheds. */
@NullMarked
package dev.resilience.internal.httpclient;

import org.jspecify.annotations.NullMarked;
