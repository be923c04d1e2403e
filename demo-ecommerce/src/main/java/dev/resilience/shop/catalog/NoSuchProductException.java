package dev.resilience.shop.catalog;

import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** Its 4xx status makes it a business error, so it causes no retry and no fallback. */
public class NoSuchProductException extends ResponseStatusException {
    public NoSuchProductException(long id) {
        super(HttpStatus.NOT_FOUND, "There is no product " + id + ".");
    }
}
