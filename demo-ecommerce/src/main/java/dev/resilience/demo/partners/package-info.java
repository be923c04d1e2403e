/** Stand-ins for the services that the shop calls over HTTP. A real shop defines the two clients for its own partners. */
@NullMarked
package dev.resilience.demo.partners;

import org.jspecify.annotations.NullMarked;
