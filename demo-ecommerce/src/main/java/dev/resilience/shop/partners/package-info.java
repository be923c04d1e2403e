/** Stand-ins for the services that the shop calls over HTTP. A real shop keeps only the two clients. */
@NullMarked
package dev.resilience.shop.partners;

import org.jspecify.annotations.NullMarked;
