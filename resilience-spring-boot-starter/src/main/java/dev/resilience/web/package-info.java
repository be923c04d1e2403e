/**
 * Lets an application identify its HTTP callers, list the busiest of them, ask whether a request is in a canary, and
 * write its own refusal replies.
 */
@NullMarked
package dev.resilience.web;

import org.jspecify.annotations.NullMarked;
