package dev.resilience.shop.comments;

import static dev.resilience.core.Priority.P2;

import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.Timeout;
import dev.resilience.shop.catalog.NoSuchProductException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.server.ResponseStatusException;

@Service
public class Comments {
    public record Comment(long productId, String author, String text) {}

    /** The notice says why the list is not the live one. */
    public record Listing(List<Comment> comments, @Nullable String notice) {}

    private final JdbcClient jdbc;

    /** At most five comments for each product, loaded at start-up and renewed by every live read. */
    private final Map<Long, List<Comment>> snapshot;

    Comments(JdbcClient jdbc) {
        this.jdbc = jdbc;
        this.snapshot = new ConcurrentHashMap<>(
                jdbc.sql("""
                        select * from (
                          select comments.*, row_number() over (partition by product_id order by id desc) as place from comments
                        ) ranked where place <= 5 order by place""").query(Comment.class).list().stream().collect(Collectors.groupingBy(Comment::productId)));
    }

    @Degradable(name = "comments", priority = P2, fallback = "fromSnapshot")
    @Timeout(name = "reads")
    public Listing latest(long productId) {
        List<Comment> comments = jdbc.sql("select * from comments where product_id = ? order by id desc limit 20")
                .param(productId)
                .query(Comment.class)
                .list();
        if (!comments.isEmpty()) {
            snapshot.put(productId, comments.stream().limit(5).toList());
        }
        return new Listing(comments, null);
    }

    Listing fromSnapshot(long productId) {
        List<Comment> saved = snapshot.get(productId);
        return saved == null
                ? new Listing(List.of(), "Comments are paused. Please look again soon.")
                : new Listing(saved, "Showing a few saved comments.");
    }

    /** Stops in read-only mode. A product keeps its latest 100 comments. */
    @Degradable(name = "comments", priority = P2, writes = true)
    @Timeout(name = "writes")
    @Transactional
    public void post(String shopper, long productId, @Nullable String text) {
        if (text == null || text.isBlank() || text.length() > 500 || text.contains("\0")) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "A comment needs 1 to 500 characters of text.");
        }
        int added = jdbc.sql(
                        "insert into comments (product_id, author, text) select id, ?, ? from products where id = ?")
                .params(shopper, text.strip(), productId)
                .update();
        if (added == 0) {
            throw new NoSuchProductException(productId);
        }
        jdbc.sql(
                        "delete from comments where id in (select id from comments where product_id = ? order by id desc offset 100 rows)")
                .param(productId)
                .update();
    }
}
