from django.urls import path
from oauth2_provider import views as toolkit

from workflow.oauth import views

# The toolkit finds its endpoints by these names.
app_name = "oauth2_provider"

urlpatterns = [
    path(
        ".well-known/oauth-authorization-server",
        toolkit.OAuthServerMetadataView.as_view(),
        name="oauth-server-metadata",
    ),
    path(".well-known/oauth-protected-resource", views.ResourceMetadata.as_view()),
    path(".well-known/oauth-protected-resource/mcp", views.ResourceMetadata.as_view()),
    *(
        path(f"oauth/{route}", views.refusing_the_unstorable(view.as_view()), name=name)
        for route, view, name in [
            ("authorize", views.Consent, "authorize"),
            ("token", toolkit.TokenView, "token"),
            ("revoke", toolkit.RevokeTokenView, "revoke-token"),
            ("register", views.Registration, "dcr-register"),
            ("register/<str:client_id>", views.RegistrationRecord, "dcr-register-management"),
        ]
    ),
]
