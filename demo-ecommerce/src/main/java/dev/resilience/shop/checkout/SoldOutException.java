package dev.resilience.shop.checkout;

import dev.resilience.annotation.BusinessError;

/** The right answer when stock runs out. However often it is thrown, it opens no breaker. */
@BusinessError
class SoldOutException extends RuntimeException {
    SoldOutException(String product) {
        super("We do not have enough of \"" + product + "\" left.");
    }
}
