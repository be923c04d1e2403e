package dev.resilience.shop.comments;

import java.security.Principal;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/api/products/{productId}/comments")
class CommentsController {
    record Draft(@Nullable String text) {}

    private final Comments comments;

    CommentsController(Comments comments) {
        this.comments = comments;
    }

    @GetMapping
    Comments.Listing latest(@PathVariable long productId) {
        return comments.latest(productId);
    }

    @PostMapping
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void post(Principal shopper, @PathVariable long productId, @RequestBody Draft draft) {
        comments.post(shopper.getName(), productId, draft.text());
    }
}
