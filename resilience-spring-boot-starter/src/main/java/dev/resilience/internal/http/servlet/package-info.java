/** Adapts servlet requests and responses, and Spring MVC, to the HTTP rule engine. */
@NullMarked
package dev.resilience.internal.http.servlet;

import org.jspecify.annotations.NullMarked;
