# Varnish 7 with the xkey module, in front of Diptych's public listener.
# Change the backend and the origin's addresses, and give the publish role --varnish-url.
vcl 4.1;

import xkey;

backend gateway {
    .host = "127.0.0.1";
    .port = "8080";
    .connect_timeout = 2s;
    .first_byte_timeout = 6s;
}

# Where the publish role runs. It must reach Varnish directly.
acl origin {
    "127.0.0.1";
}

sub vcl_recv {
    if (req.method == "PURGE") {
        # A proxy on an origin's address would otherwise lend that address to anyone. Varnish has
        # added the client to X-Forwarded-For, so a comma shows that a proxy added one before.
        if (client.ip !~ origin || req.http.X-Forwarded-For ~ ",") {
            return (synth(403));
        }
        if (req.http.xkey-purge) {
            return (synth(200, "Purged " + xkey.purge(req.http.xkey-purge)));
        }
        if (req.http.xkey-softpurge) {
            return (synth(200, "Purged " + xkey.softpurge(req.http.xkey-softpurge)));
        }
        return (synth(400));
    }

    # No page depends on these, and Varnish would not cache a request that has them.
    unset req.http.Cookie;
    unset req.http.Authorization;
    # Pages ignore every query but a list's `after` and an image's `w`, and each other would be a new copy.
    unset req.http.X-Query;
    if (req.url ~ "\?" && req.url !~ "^/(static/|api/v1/|[^/]+/search\?)") {
        set req.http.X-Query = regsub(req.url, "^[^?]*", "");
        if (req.url ~ "^/media/.*[?&]w=") {
            set req.url = regsub(req.url, "\?(.*&)?(w=[^&]*).*$", "?\2");
        } else if (req.url ~ "[?&]after=") {
            set req.url = regsub(req.url, "\?(.*&)?(after=[^&]*).*$", "?\2");
        } else {
            set req.url = regsub(req.url, "\?.*$", "");
        }
    }
}

sub vcl_backend_response {
    if (beresp.status >= 500 && bereq.is_bgfetch) {
        return (abandon);
    }
    set beresp.http.xkey = beresp.http.Surrogate-Key;
    # How long a revised page may be served while its replacement is fetched. With the time that a
    # purge takes, it has to stay under sixty seconds.
    set beresp.grace = 10s;
    set beresp.keep = 0s;
    if (beresp.status != 200) {
        set beresp.grace = 0s;
    }
}

sub vcl_deliver {
    # A redirect keeps the query, which the origin has not seen.
    if (resp.http.Location && req.http.X-Query) {
        set resp.http.Location = regsub(resp.http.Location, "\?.*$", "") + req.http.X-Query;
    }
    unset resp.http.xkey;
    unset resp.http.Surrogate-Key;
    unset resp.http.Surrogate-Control;
    unset resp.http.Cache-Tag;
    # Nothing purges a cache further on.
    if (resp.http.Cache-Control ~ "s-maxage") {
        set resp.http.Cache-Control = regsub(resp.http.Cache-Control, "s-maxage=[0-9]+", "must-revalidate");
        set resp.http.Cloudflare-CDN-Cache-Control = "no-store";
    }
}
